"""Kills a process that is working on a vault, again and again, and checks the vault after each."""

import multiprocessing
import random
import sys
import time
from collections import Counter
from itertools import count

from assistant.errors import WrongPassphrase
from assistant.vault import keys, writer
from assistant.vault.repair import verify
from assistant.vault.vault import Vault
from tests.vault.helpers import CHEAP, PASSPHRASE, by_id, contents, holders, message, rows

STEPS = ("write", "compact", "erase", "passphrase")


def work(path, passphrase, target, seed, pipe):
    """Announces each step with its effect before taking it, and acknowledges it after."""
    keys.ARGON2_COST = CHEAP
    writer._COMPACT_WHEN_IDLE_AFTER = 1
    chance = random.Random(seed)
    vault = Vault.open(path, passphrase)
    held = sorted(contents(vault))
    for turn in count():
        for step in ("write", "write", target):
            put, delete = [], []
            if step == "write":
                numbers = (chance.randrange(10**9), chance.randrange(50))  # One new, one often replaced.
                put = [message(number, f"{seed} {turn} " * chance.randrange(200)) for number in numbers]
            elif step == "erase":
                delete = [held.pop(chance.randrange(len(held)))]
            elif step == "passphrase":
                passphrase = f"{seed} {turn}"
            pipe.send((step, put, delete, passphrase))
            if put or delete:
                vault.commit(put, delete, erase=bool(delete))
            if step == "erase":
                pipe.send("committed")
                vault.purge()
            elif step == "compact":
                vault.tidy()
            elif step == "passphrase":
                vault.change_passphrase(passphrase)
            pipe.send("done")


def kill_once(path, passphrase, target, chance):
    """Times the target step once, then kills at a random moment of the next. Returns all that the worker said."""
    context = multiprocessing.get_context("spawn" if sys.platform == "win32" else "forkserver")
    if sys.platform != "win32":
        context.set_forkserver_preload(["lance_namespace", "pyarrow.dataset"])  # Most of a worker's time to start.
    ours, theirs = context.Pipe(duplex=False)
    worker = context.Process(target=work, args=(path, passphrase, target, chance.random(), theirs))
    worker.start()
    theirs.close()
    events = []

    def wait_for(name):
        while True:
            events.append(event := ours.recv())
            if name in (event, event[0]):
                return time.perf_counter()

    try:
        wait_for("done")  # The first write is slow for reasons of its own.
        started = wait_for(target)
        duration = wait_for("done") - started
        wait_for(target)
        time.sleep(chance.uniform(0, duration))
    finally:
        worker.kill()
        worker.join()
    try:
        while True:
            events.append(ours.recv())
    except (EOFError, OSError):
        return events


def survive_kills(path, kills, seed):
    """Returns how many kills fell in each step."""
    chance, passphrase, landed = random.Random(seed), PASSPHRASE, Counter()
    expected = by_id(message(number) for number in range(100, 1100))
    with Vault.create(path, passphrase) as vault:
        vault.commit(list(expected.values()))
        recovery_key = vault.recovery_key
    for kill in range(kills):
        old_row = rows(path)[0]
        assert holders(path, old_row)
        possible, passphrases, step, erased = [expected], [passphrase], "between steps", False
        for event in kill_once(path, passphrase, STEPS[kill % len(STEPS)], chance):
            if event == "committed":
                possible, erased = possible[-1:], True
            elif event == "done":
                possible, passphrases, step = possible[-1:], passphrases[-1:], "between steps"
            else:
                step, put, delete, new_passphrase = event
                possible.append({k: v for k, v in possible[-1].items() if k not in delete} | by_id(put))
                passphrases.append(new_passphrase)
        landed[step] += 1

        passphrase = passphrases[-1]
        try:
            vault = Vault.open(path, passphrase)
        except WrongPassphrase:
            passphrase = passphrases[0]
            vault = Vault.open(path, passphrase)
        with vault:
            expected = contents(vault)
            assert expected in possible, f"kill {kill}, in {step}: a change was lost, or only partly made"
            assert vault.damage == []
            assert not vault.purge_pending
            assert len(list(path.glob("gen-*"))) == 1
            assert vault.copies() == []
            assert not (erased and holders(path, old_row))
        assert verify(path, recovery_key=recovery_key).problems == []
    return landed
