import { mkdir, readFile, writeFile } from "node:fs/promises";
import { dirname, join } from "node:path";
import { SEAMS } from "../control/seams.js";
import { codeOf, InputError } from "../core/errors.js";
import { packagePath } from "../core/paths.js";
import { print } from "../core/terminal.js";
import { jsonSchema } from "../experiment/json-schema.js";

const SCHEMA_FILE = "pawl.schema.json";

export interface InitOptions {
  file?: string;
  force?: boolean;
  desk?: string;
  server?: string[];
}

/** Writes a commented experiment, and beside it the JSON Schema that its first line gives to editors. */
export async function init({ file = "pawl.yaml", force = false }: InitOptions): Promise<void> {
  const named = /\s/.test(file) ? `"${file}"` : file;
  // The example leaves `api` at its default, so that any server can stand in for its models.
  const example = (await readFile(packagePath("config", "telecom.yaml"), "utf8")).replace(
    /# (api: \w+)( *)/g,
    (_, key, gap) => `${key}${gap && `${gap}  `}`,
  );
  const experiment = `# yaml-language-server: $schema=./${SCHEMA_FILE}\n${example.replace("config/telecom.yaml", () => named)}`;
  const schemaFile = join(dirname(file), SCHEMA_FILE);
  const flag = force ? "w" : "wx";
  try {
    await mkdir(dirname(file), { recursive: true });
    await writeFile(file, experiment, { flag });
  } catch (error) {
    const code = codeOf(error);
    if (code === "EEXIST")
      throw new InputError(`${file} exists already.\nName another file, or overwrite it with --force.`);
    throw new InputError(
      `${file} cannot be written (${code}).\nName a file in a folder that you may write to.`,
    );
  }
  // A second experiment in a folder shares the first one's schema.
  const written = await writeFile(schemaFile, `${JSON.stringify(jsonSchema(SEAMS), null, 2)}\n`, {
    flag,
  }).then(
    () => ` and ${schemaFile}`,
    (error: unknown) => (codeOf(error) === "EEXIST" ? "" : Promise.reject(error)),
  );
  print(
    `Wrote ${file}${written}.\nChoose the models there, then see the plan: pawl run --config ${named} --plan`,
  );
}
