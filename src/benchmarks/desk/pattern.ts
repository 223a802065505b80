import { compareNumber, LosslessNumber } from "lossless-json";
import { isObject } from "../../core/json.js";
import { quoted } from "./values.js";

const isNumeric = (value: unknown): value is number | LosslessNumber =>
  value instanceof LosslessNumber || (typeof value === "number" && Number.isFinite(value));

const spellsNumber = (value: unknown): boolean =>
  isNumeric(value) || (typeof value === "string" && /^-?\d+(\.\d+)?$/.test(value));

/** Negative, zero or positive, by every digit. NaN unless both are numbers or text that spells one. */
function compare(a: unknown, b: unknown): number {
  if (!spellsNumber(a) || !spellsNumber(b)) return Number.NaN;
  // Only a run of older rules has a long number that was rounded, and its digits mean nothing.
  const isRounded = (value: unknown) =>
    typeof value === "number" && Math.abs(value) > Number.MAX_SAFE_INTEGER;
  return isRounded(a) || isRounded(b) ? Number(a) - Number(b) : compareNumber(String(a), String(b));
}

const isPresent = (value: unknown): boolean =>
  value != null && !(typeof value === "string" && value.trim() === "");

/** An accent may be part of its letter or follow it, and the two look the same. */
const composed = (text: unknown): string => String(text).normalize("NFC");

const OPERATORS: Record<string, (operand: unknown, value: unknown) => boolean> = {
  $one_of: (options, value) => Array.isArray(options) && options.some((option) => matches(option, value)),
  $not: (pattern, value) => !matches(pattern, value),
  $present: (wanted, value) => isPresent(value) === wanted,
  $at_least: (bound, value) => compare(value, bound) >= 0,
  $at_most: (bound, value) => compare(value, bound) <= 0,
  $matches: (source, value) =>
    typeof value === "string" && new RegExp(composed(source), "i").test(composed(value)),
  $contains: (part, value) =>
    Array.isArray(value)
      ? value.some((item) => matches(part, item))
      : typeof value === "string" && composed(value).toLowerCase().includes(composed(part).toLowerCase()),
};

export const OPERATOR_NAMES = Object.keys(OPERATORS);

function isEqual(expected: unknown, value: unknown): boolean {
  // Services disagree on whether ids and amounts are numbers or text, and so do people who write YAML.
  if (isNumeric(expected) || isNumeric(value)) return compare(expected, value) === 0;
  if (typeof expected === "string" && typeof value === "string")
    return composed(expected) === composed(value);
  return expected === (value ?? null);
}

/** What a pattern asks for, in words that follow "must". */
function requirement(pattern: unknown): string {
  const [first, ...others] = isObject(pattern) ? Object.entries(pattern) : [];
  if (!first || others.length > 0 || !first[0].startsWith("$")) return `be ${quoted(pattern)}`;
  const [operator, operand] = first;
  const options = Array.isArray(operand) ? operand.map((option) => quoted(option)).join(", ") : "";
  const words: Record<string, string> = {
    $one_of: `be one of ${options}`,
    $not: `not ${requirement(operand)}`,
    $present: operand ? "be filled in" : "be empty or absent",
    $at_least: `be at least ${quoted(operand)}`,
    $at_most: `be at most ${quoted(operand)}`,
    $matches: `match ${quoted(operand)}`,
    $contains: `contain ${quoted(operand)}`,
  };
  return words[operator] ?? `be ${quoted(pattern)}`;
}

/** A whole pattern in words, as in `amount must be 5, id must be filled in`. */
export function requirements(pattern: unknown, path = ""): string {
  const entries = isObject(pattern) || Array.isArray(pattern) ? Object.entries(pattern) : [];
  if (entries.length === 0) return `${path || "it"} must be ${quoted(pattern)}`;
  const parts = entries.map(([key, inner]) =>
    Object.hasOwn(OPERATORS, key)
      ? `${path || "it"} must ${requirement({ [key]: inner })}`
      : requirements(inner, path ? `${path}.${key}` : key),
  );
  return parts.join(", ");
}

/**
 * How a value differs from a pattern; empty when it matches. A block names some of a record's fields, a
 * list is matched item by item, and a key that starts with `$` is an operator.
 */
export function differences(pattern: unknown, value: unknown, path = ""): string[] {
  const differs = (wanted: unknown): string[] => [
    `${path || "it"} is ${quoted(value)}, but must ${requirement(wanted)}`,
  ];
  const within = (key: string | number): string => (path ? `${path}.${key}` : String(key));
  if (Array.isArray(pattern)) {
    if (!Array.isArray(value) || value.length !== pattern.length) return differs(pattern);
    return pattern.flatMap((item, index) => differences(item, value[index], within(index)));
  }
  if (!isObject(pattern)) return isEqual(pattern, value) ? [] : differs(pattern);
  const isOperator = (key: string): boolean => Object.hasOwn(OPERATORS, key);
  const keys = Object.keys(pattern);
  if (!isObject(value) && (keys.length === 0 || !keys.every(isOperator))) return differs(pattern);
  return Object.entries(pattern).flatMap(([key, inner]) => {
    if (isOperator(key)) return OPERATORS[key]?.(inner, value) ? [] : differs({ [key]: inner });
    return differences(
      inner,
      isObject(value) && Object.hasOwn(value, key) ? value[key] : undefined,
      within(key),
    );
  });
}

export function matches(pattern: unknown, value: unknown): boolean {
  return differences(pattern, value).length === 0;
}

/** The pattern puts a bound on a value that is there but is no plain number, such as "1,200" or "$300". */
export function cannotCompare(pattern: unknown, value: unknown): boolean {
  if (Array.isArray(pattern))
    return Array.isArray(value) && pattern.some((item, index) => cannotCompare(item, value[index]));
  if (!isObject(pattern)) return false;
  return Object.entries(pattern).some(([key, inner]) => {
    if (key === "$at_least" || key === "$at_most") return value != null && !spellsNumber(value);
    if (key === "$contains") return Array.isArray(value) && value.some((item) => cannotCompare(inner, item));
    if (key === "$one_of") return Array.isArray(inner) && inner.some((one) => cannotCompare(one, value));
    if (key === "$not") return cannotCompare(inner, value);
    return isObject(value) && cannotCompare(inner, value[key]);
  });
}

/** The fields that a pattern for a record speaks of. */
export function fieldsNamed(pattern: unknown): string[] {
  if (!isObject(pattern)) return [];
  return Object.entries(pattern).flatMap(([key, inner]) => {
    if (key === "$one_of" && Array.isArray(inner)) return inner.flatMap(fieldsNamed);
    return key === "$not" ? fieldsNamed(inner) : key.startsWith("$") ? [] : [key];
  });
}
