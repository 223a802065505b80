import { type Document, type ErrorCode, isScalar, visit } from "yaml";
import { messageOf } from "../core/errors.js";

interface Fault {
  line: number;
  why: string;
}

type LineOf = (offset?: number) => number;

const MAX_FAULTS = 20;

const TOO_LARGE = "This file nests too deeply, or its aliases expand without bound.\nWrite the values out.";
const QUOTE_IT = "Check the indentation, and put any value that holds : # [ ] { } or a comma in quotes.";

// The parser's own messages quote the source, which may be a key.
const SYNTAX: Partial<Record<ErrorCode, string>> = {
  TAB_AS_INDENT: "This line is indented with a tab.\nYAML takes only spaces.",
  MULTIPLE_DOCS: "A second YAML document starts here.\nKeep one document in a file.",
  BAD_DQ_ESCAPE: "A backslash in double quotes starts an escape.\nPut a Windows path in single quotes.",
  BAD_INDENT: "This line's indentation is off, or a bracket before it is open.\nAlign the keys of a block.",
  MISSING_CHAR: `A quote, bracket, comma or colon is missing here or just before.\n${QUOTE_IT}`,
  TAG_RESOLVE_FAILED: "This value starts with !, which YAML reads as a tag.\nPut it in quotes.",
};

/** What pasting leaves behind. The parser stumbles over these, but blames something else, often on another line. */
const PASTED: [RegExp, string][] = [
  [/^```/, "This line is a Markdown code fence.\nRemove it."],
  [
    /^ *([\w-]+:)?[\u00a0\u3000]/,
    "This line has a no-break or wide space.\nType an ordinary space in its place.",
  ],
  [/^ *[\w-]+：/, "This key ends in a full-width colon.\nType a plain colon and a space."],
];

function syntaxFaults(doc: Document, text: string, lineOf: LineOf): Fault[] {
  const errors = [...doc.errors, ...doc.warnings.filter(({ code }) => code === "TAG_RESOLVE_FAILED")];
  if (errors.length === 0) return [];
  const pasted = text
    .split("\n")
    .flatMap((row, i) => PASTED.filter(([sign]) => sign.test(row)).map(([, why]) => ({ line: i + 1, why })));
  if (pasted.length > 0) return pasted;
  // One slip confuses the parser for lines to come, so each kind is told once, and nothing just after another.
  const told = new Set<ErrorCode>();
  let last = Number.NEGATIVE_INFINITY;
  return errors.flatMap(({ code, pos }) => {
    const line = lineOf(pos[0]);
    const isEcho = told.has(code) || Math.abs(line - last) <= 1;
    told.add(code);
    last = line;
    return isEcho ? [] : { line, why: SYNTAX[code] ?? `This is not valid YAML.\n${QUOTE_IT}` };
  });
}

/** The parser's own check for this takes quadratic time, and a desk's facts may hold thousands of keys. */
function repeatedKeys(doc: Document, lineOf: LineOf): Fault[] {
  const faults: Fault[] = [];
  visit(doc, {
    Map(_, { items }) {
      const seen = new Set<unknown>();
      for (const key of items.map((pair) => pair.key).filter(isScalar)) {
        const why = "This key is given twice in one block.\nKeep one of the two.";
        if (seen.has(key.value)) faults.push({ line: lineOf(key.range?.[0]), why });
        seen.add(key.value);
      }
    },
  });
  return faults;
}

/** What keeps a parsed document from being read. No fault quotes it. */
export function yamlFaults(doc: Document, text: string, lineOf: LineOf): Fault[] {
  if (doc.errors.some(({ code }) => code === "RESOURCE_EXHAUSTION")) return [{ line: 1, why: TOO_LARGE }];
  const faults = syntaxFaults(doc, text, lineOf);
  return (faults.length > 0 ? faults : repeatedKeys(doc, lineOf)).slice(0, MAX_FAULTS);
}

/** The parser's error while it expanded aliases and merge keys, without the name that it quotes. */
export function expansionFault(error: unknown, text: string, lineOf: LineOf): Fault {
  const alias = /^Unresolved alias.*?: (.*)/.exec(messageOf(error))?.[1];
  if (alias !== undefined) {
    const why = "This alias has no anchor above it.\nDefine the anchor first, or put the value in quotes.";
    return { line: lineOf(text.indexOf(`*${alias}`)), why };
  }
  const notABlock = "A merge key (<<) names something that is not a block.\nMerge only blocks.";
  return { line: 1, why: /^Merge/.test(messageOf(error)) ? notABlock : TOO_LARGE };
}
