import { type Post, SDK_OPTIONS, withoutHeadersOf } from "./api.js";

/** Posts to `path` with the `openai` client, which is given nothing from OPENAI_* variables. */
export async function loadOpenAi(path: string): Promise<Post> {
  const { OpenAI } = await import("openai");
  return ({ baseUrl, key, apiVersion, headers, fetch }, body) => {
    const client = new OpenAI({
      ...SDK_OPTIONS,
      baseURL: baseUrl,
      defaultQuery: apiVersion ? { "api-version": apiVersion } : undefined,
      defaultHeaders: withoutHeadersOf("OPENAI_CUSTOM_HEADERS"),
      adminAPIKey: null,
      organization: null,
      project: null,
      fetch,
    });
    const keys = {
      // Azure's dated API takes its key in a header of its own.
      authorization: key && !apiVersion ? `Bearer ${key}` : null,
      "api-key": key && apiVersion ? key : null,
    };
    return client.post(path, { body, headers: { ...headers, ...keys } }).asResponse();
  };
}
