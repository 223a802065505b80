import { createReadStream } from "node:fs";
import { isAbsolute, relative, resolve } from "node:path";
import { buffer } from "node:stream/consumers";
import { codeOf, InputError, messageOf } from "../core/errors.js";

const MAX_BYTES = 1024 * 1024;

const UNREADABLE: Record<string, string> = {
  ENOENT: "There is no such file.\nCheck the path.",
  ENOTDIR: "There is no such file.\nCheck the path.",
  EISDIR: "This is a folder, not a file.\nName a file in it.",
  EACCES: "Pawl is not allowed to read this file.\nCheck its permissions.",
};

/** A path as messages show it: relative when it lies below the working directory. */
export function shownPath(path: string): string {
  const short = relative(process.cwd(), resolve(path));
  return short === "" || short.startsWith("..") || isAbsolute(short) ? resolve(path) : short;
}

function encodingOf([first, second]: Uint8Array): string {
  if ((first === 0xff && second === 0xfe) || (first && second === 0)) return "utf-16le";
  if ((first === 0xfe && second === 0xff) || (first === 0 && second)) return "utf-16be";
  return "utf-8";
}

/** A text file as people save it: UTF-8 or UTF-16, with or without a BOM. Its lines come back ending in LF. */
export async function readText(path: string): Promise<string> {
  const refuse = (problem: string, line = ""): InputError =>
    new InputError(`${shownPath(path)}${line}  ${problem}`);
  // A bounded read rather than a look at the size, which a pipe does not have.
  const bytes = await buffer(createReadStream(path, { end: MAX_BYTES })).catch((error: unknown) => {
    throw refuse(UNREADABLE[codeOf(error) ?? ""] ?? `This file cannot be read.\n${messageOf(error)}`);
  });
  if (bytes.length > MAX_BYTES) throw refuse("This file is over 1 MB.\nCheck that it is the one you meant.");
  const encoding = encodingOf(bytes);
  const text = new TextDecoder(encoding).decode(bytes).replace(/\r\n?/g, "\n");
  if (text.includes("\0")) throw refuse("This is not a text file.\nSave it as UTF-8 text.");
  try {
    new TextDecoder(encoding, { fatal: true }).decode(bytes);
  } catch {
    // Legacy encodings cannot be told apart, and a wrong guess would change an instruction or a path.
    const line = text.slice(0, text.indexOf("\ufffd")).split("\n").length;
    throw refuse("This line is neither UTF-8 nor UTF-16.\nSave the file as UTF-8.", `:${line}`);
  }
  return text;
}
