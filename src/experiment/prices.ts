import type { ModelPrice } from "@pydantic/genai-prices";
import type { Tokens } from "../core/chat.js";
import type { ModelSettings, Price } from "../core/experiment.js";

/** What a model charges. `cost` also knows what `price` cannot say, such as a dearer rate for long prompts. */
export interface Tariff {
  price: Price;
  cost(tokens: Tokens): number;
}

/** The role's own price, else the price library's; null when neither has one. */
export async function priceOf(settings: ModelSettings): Promise<Price | null> {
  return (await tariffOf(settings))?.price ?? null;
}

export async function tariffOf(settings: ModelSettings): Promise<Tariff | null> {
  const { price } = settings;
  return price ? { price, cost: (tokens) => costAt(price, tokens) } : listedTariff(settings);
}

/** US dollars. Cached tokens are a part of the prompt's. */
export function costAt(price: Price, { prompt, completion, cached }: Tokens): number {
  const input = (prompt - cached) * price.input + cached * (price.cachedInput ?? price.input);
  return (input + completion * price.output) / 1e6;
}

async function listedTariff({ model, baseUrl, provider }: ModelSettings): Promise<Tariff | null> {
  // The library is a megabyte of bundled data, and never goes to the network unless told to.
  const { calcPrice, findProvider } = await import("@pydantic/genai-prices");
  // An unknown `base_url` is taken for a proxy in front of the model's maker. A prefix names the seller itself.
  const seller =
    findProvider({ providerApiUrl: baseUrl }) ??
    findProvider(provider === null ? { modelId: model } : { providerId: provider });
  if (!seller) return null;

  const quote = ({ prompt, completion, cached }: Tokens) =>
    calcPrice({ input_tokens: prompt, output_tokens: completion, cache_read_tokens: cached }, model, {
      providerId: seller.id,
    });
  const rates = quote({ prompt: 1, completion: 1, cached: 0 })?.model_price;
  if (!rates) return null;
  const price = {
    input: baseRate(rates.input_mtok) ?? 0,
    output: baseRate(rates.output_mtok) ?? 0,
    cachedInput: baseRate(rates.cache_read_mtok),
  };
  return { price, cost: (tokens) => quote(tokens)?.total_price ?? costAt(price, tokens) };
}

function baseRate(rate: ModelPrice[string]): number | null {
  return typeof rate === "object" ? rate.base : (rate ?? null);
}
