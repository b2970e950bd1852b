// 60 characters of some scripts take 240 bytes, and most file systems allow 255.
const MAX_STEM = 60;
const WORD = /[\p{L}\p{M}\p{N}]+/gu;

/** A file name from a label. `taken` has the names to avoid, in lower case. */
export function fileName(label: string, ending: string, taken = new Set<string>()): string {
  const words = label.toLowerCase().match(WORD) ?? ["session"];
  const stem = [...words.join("-")].slice(0, MAX_STEM).join("");
  let name = `${stem}.${ending}`;
  for (let number = 2; taken.has(name); number++) {
    name = `${stem}-${number}.${ending}`;
  }
  return name;
}
