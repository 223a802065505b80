// What every candidate keeps of the baseline: its marked sections and its placeholders.

/** A section that is never closed runs to the end of the text. */
const SECTION = /<!--\s*pawl:keep\s*-->.*?(?:<!--\s*\/pawl:keep\s*-->|$)/gs;
const CLOSED_SECTION = /<!--\s*pawl:keep\s*-->.*?<!--\s*\/pawl:keep\s*-->/gs;
const MARKER = /<!--\s*\/?pawl:keep\s*-->/g;
/** Wider than what Pawl fills, since an external agent may have a template language of its own. */
const PLACEHOLDER = /\{\{[^{}\n]+\}\}/g;

const sectionsOf = (text: string): string[] => text.match(SECTION) ?? [];
const placeholdersOf = (text: string): string[] => [...new Set(text.match(PLACEHOLDER))];

/** What to tell a model that rewrites `baseline`. Empty when it has nothing to keep. */
export function keepRequest(baseline: string): string {
  const sections = sectionsOf(baseline);
  const placeholders = placeholdersOf(baseline);
  return [
    sections.length > 0 && `Copy this text exactly, with its markers:\n${sections.join("\n")}`,
    placeholders.length > 0 &&
      `Keep these placeholders, which are filled in later: ${placeholders.join(" ")}`,
  ]
    .filter(Boolean)
    .join("\n\n");
}

/**
 * A rewrite of `baseline` with what it lost put back. Each marked section is the baseline's own, and a lost
 * placeholder returns at the end, in its sentence. Repair costs nothing, where asking again costs a call.
 */
export function restoreKept(baseline: string, rewrite: string): string {
  const sections = sectionsOf(baseline);
  const copies: string[] = rewrite.match(CLOSED_SECTION) ?? [];
  const altered = sections.filter((section) => !copies.includes(section));
  const isFirstCopy = (copy: string, at: number): boolean =>
    copies.slice(0, at).filter((one) => one === copy).length < sections.filter((one) => one === copy).length;
  const placed = copies.map((copy, at) => (isFirstCopy(copy, at) ? copy : (altered.shift() ?? "")));
  const text = rewrite
    .split(CLOSED_SECTION)
    .map((between, index) => between.replace(MARKER, "") + (placed[index] ?? ""))
    .join("");
  const lost = placeholdersOf(baseline).filter(
    (name) => ![text, ...altered].some((has) => has.includes(name)),
  );
  const sentences = baseline.replace(SECTION, "\n").split(/(?:\n|(?<=[.!?]) +)(?![^{\n]*\}\})/);
  const restored = lost.map((name) => sentences.find((sentence) => sentence.includes(name))?.trim() ?? name);
  return [text, ...new Set(restored), ...altered].join("\n\n");
}

/** A marker or a placeholder that `added` would bring in, and that nothing would honour or fill. */
export function strayMarkup(baseline: string, added: string): string | undefined {
  return added.match(MARKER)?.[0] ?? placeholdersOf(added).find((name) => !baseline.includes(name));
}
