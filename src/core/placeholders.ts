const PLACEHOLDER = /\{\{\s*([^{}\s]+)\s*\}\}/g;

/** The names of a text's `{{placeholders}}`, in order. */
export function placeholdersIn(text: string): string[] {
  return [...text.matchAll(PLACEHOLDER)].map(([, name = ""]) => name);
}

/** Fills each placeholder that has a value, and leaves the others. Values are not searched again. */
export function fillPlaceholders(text: string, valueFor: (name: string) => string | undefined): string {
  return text.replace(PLACEHOLDER, (whole, name: string) => valueFor(name) ?? whole);
}
