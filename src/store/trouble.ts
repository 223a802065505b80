import { codeOf, messageOf } from "../core/errors.js";

const DISK = /^(ENOSPC|EDQUOT|EFBIG|EROFS|SQLITE_FULL|SQLITE_IOERR.*|SQLITE_READONLY.*|53100)$/;
// PostgreSQL's classes 08, 57 and 40: a lost connection, a server going down, a deadlock.
const PASSING =
  /^(SQLITE_BUSY.*|ECONNREFUSED|ECONNRESET|ETIMEDOUT|EPIPE|EAI_AGAIN|ENOTFOUND|E(HOST|NET)UNREACH|(08|57|40)...|25P03|53300)$/;
const PASSING_WITHOUT_CODE = /Connection terminated|not queryable|timeout exceeded when trying to connect/;

/** Whether an error, or its cause, is a full disk or a store that cannot be reached for now. */
export function storeTrouble(error: unknown): "disk" | "passing" | null {
  if (!(error instanceof Error)) return null;
  const code = codeOf(error) ?? "";
  if (DISK.test(code)) return "disk";
  return PASSING.test(code) || PASSING_WITHOUT_CODE.test(error.message)
    ? "passing"
    : storeTrouble(error.cause);
}

/** What to tell a person of such an error; null for any other. */
export function storeTroubleText(error: unknown): string | null {
  const said = messageOf(error);
  switch (storeTrouble(error)) {
    case "disk":
      return `The store cannot be written, most likely because the disk is full: ${said}\nMake room. Nothing that was stored is lost.`;
    case "passing":
      return /database is locked/.test(said)
        ? "The store is locked, most likely by a Pawl process that was suspended while it wrote.\nLet that process go on, or end it. Nothing is lost either way."
        : `The store does not answer: ${said}\nCheck that PostgreSQL is running. Nothing that was stored is lost.`;
    case null:
      return null;
  }
}
