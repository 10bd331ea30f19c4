// Days, times and amounts in words.

const format = (moment, options) => moment.toLocaleString(undefined, options);
// A bare date would be read as UTC.
const parsed = (iso) => new Date(iso.length === 10 ? `${iso}T00:00` : iso);
const midnight = (moment) => new Date(moment).setHours(0, 0, 0, 0);
const NEAR = { 1: "Yesterday", 0: "Today", "-1": "Tomorrow" };

export const daysAgo = (iso) => Math.round((midnight(Date.now()) - midnight(parsed(iso))) / 86_400_000);
export const clock = (iso) => format(parsed(iso), { hour: "numeric", minute: "2-digit" });
export const dayAndTime = (iso) => (daysAgo(iso) ? `${day(iso)}, ${clock(iso)}` : clock(iso));
export const counted = (number, noun) => `${number.toLocaleString()} ${noun}${number === 1 ? "" : "s"}`;
export const size = (bytes) => (bytes >= 1e9 ? `${(bytes / 1e9).toFixed(1)} GB` : `${Math.round(bytes / 1e6)} MB`);
export const joined = (...parts) => parts.filter(Boolean).join(" · ");
export const capital = (words) => words.charAt(0).toUpperCase() + words.slice(1);

export function day(iso) {
  const year = parsed(iso).getFullYear() === new Date().getFullYear() ? undefined : "numeric";
  return format(parsed(iso), { day: "numeric", month: "short", year });
}

export const nearDay = (iso) => NEAR[daysAgo(iso)] ?? format(parsed(iso), { weekday: "long" });

export function period(iso) {
  const ago = Math.max(0, daysAgo(iso));
  return NEAR[ago] ?? (ago < 7 ? "Past week" : format(parsed(iso), { month: "long", year: "numeric" }));
}
