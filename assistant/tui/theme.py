"""The two themes, for Textual's styles and for the lines that we draw ourselves."""

from dataclasses import dataclass

from textual.theme import Theme


@dataclass(frozen=True)
class Palette:
    name: str
    background: str
    surface: str
    panel: str
    text: str
    muted: str
    ember: str
    memory: str
    warning: str
    error: str
    incognito: str
    code_theme: str

    def theme(self) -> Theme:
        return Theme(
            name=self.name,
            dark=self.name == "dark",
            primary=self.ember,
            secondary=self.incognito,
            accent=self.ember,
            success=self.memory,
            warning=self.warning,
            error=self.error,
            foreground=self.text,
            background=self.background,
            surface=self.surface,
            panel=self.panel,
            variables={
                "text-muted": self.muted,
                "border": self.ember,
                "border-blurred": self.panel,
                "footer-background": self.background,
                "footer-key-foreground": self.ember,
                "footer-description-foreground": self.muted,
                "scrollbar": self.panel,
                "scrollbar-hover": self.muted,
                "scrollbar-active": self.ember,
                "scrollbar-background": self.background,
                "scrollbar-background-hover": self.background,
                "scrollbar-background-active": self.background,
            },
        )


PALETTES = {
    "dark": Palette(
        name="dark",
        background="#1c1816",
        surface="#282220",
        panel="#3d3430",
        text="#eadfd0",
        muted="#a09282",
        ember="#eb9a50",
        memory="#a9b976",
        warning="#e0c068",
        error="#f07a70",
        incognito="#bda2ea",
        code_theme="gruvbox-dark",
    ),
    "light": Palette(
        name="light",
        background="#fbf6ec",
        surface="#f2e9d8",
        panel="#e0d3bb",
        text="#382d27",
        muted="#736455",
        ember="#a84a08",
        memory="#4d6a1c",
        warning="#856000",
        error="#b3261e",
        incognito="#6b46a8",
        code_theme="gruvbox-light",
    ),
}
