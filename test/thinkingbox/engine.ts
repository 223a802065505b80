const { THINKINGBOX_PYTHON: python, THINKINGBOX_DATA: data } = process.env;

/** The `benchmark` block for the ThinkingBox that the environment names. Tests are skipped without one. */
export const THINKINGBOX = python && data ? { name: "thinkingbox", python, data_path: data } : undefined;
