/** Bad input. Each problem says what is wrong, where, and what to do. The CLI exits with status 2. */
export class InputError extends Error {
  override readonly name = "InputError";
  readonly problems: readonly string[];

  constructor(problems: string | readonly string[]) {
    const all = typeof problems === "string" ? [problems] : problems;
    super(all.join("\n\n"));
    this.problems = all;
  }
}

/** The machine lacks something, such as Python or a network. Shown without a stack trace; status 1. */
export class SetupError extends Error {
  override readonly name = "SetupError";
}

export function messageOf(error: unknown): string {
  return error instanceof Error ? error.message : String(error);
}

/** The `code` of a system or driver error, such as `ENOENT`. */
export function codeOf(error: unknown): string | undefined {
  return error instanceof Error && "code" in error ? String(error.code) : undefined;
}
