import { counted } from "../wording";

export const DAYS = ["Today", "Yesterday", "This week", "Older"] as const;
export type Day = (typeof DAYS)[number];

const UNITS = [
  { short: "y", name: "year", minutes: 365 * 24 * 60 },
  { short: "mo", name: "month", minutes: 30 * 24 * 60 },
  { short: "d", name: "day", minutes: 24 * 60 },
  { short: "h", name: "hour", minutes: 60 },
  { short: "m", name: "minute", minutes: 1 },
];

/** By the local calendar. A week is today and the six days before it. */
export function dayOf(timestamp: string, now: Date): Day {
  const isWithin = (days: number) =>
    new Date(timestamp) >= new Date(now.getFullYear(), now.getMonth(), now.getDate() - days);
  if (isWithin(0)) {
    return "Today";
  }
  if (isWithin(1)) {
    return "Yesterday";
  }
  return isWithin(6) ? "This week" : "Older";
}

export function ageOf(timestamp: string, now: Date): { short: string; spoken: string } {
  const minutes = (now.getTime() - Date.parse(timestamp)) / 60_000;
  const unit = UNITS.find((candidate) => minutes >= candidate.minutes);
  if (!unit) {
    return { short: "now", spoken: "just now" };
  }
  const count = Math.floor(minutes / unit.minutes);
  return {
    short: `${count}${unit.short}`,
    spoken: `${counted(count, unit.name)} ago`,
  };
}

/** Whole days from now, and 0 for a time that has passed. */
export function daysUntil(timestamp: string, now: Date): number {
  return Math.max(0, Math.floor((Date.parse(timestamp) - now.getTime()) / 86_400_000));
}
