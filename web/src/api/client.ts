import createClient from "openapi-fetch";

import { language } from "@/app/preferences";

import type { components, paths } from "./schema";

export type Schemas = components["schemas"];

/** A page of another site cannot send this, so the server takes the cookie for a write only with it. */
export const CONSOLE_HEADER = { "Iruka-Console": "1" };

export const api = createClient<paths>({ headers: CONSOLE_HEADER, fetch: reach });

/** Each browser has words of its own for this, and none helps. */
async function reach(request: Request): Promise<Response> {
  try {
    return await fetch(request);
  } catch (cause) {
    if (request.signal.aborted) throw cause;
    throw new Error(language.get() === "zh" ? "服务器没有响应。" : "The server does not answer.", { cause });
  }
}

/** For a body that is sent as it is, and not as JSON. */
export const asText = {
  bodySerializer: (body: unknown) => body as BodyInit,
  headers: { "Content-Type": "text/plain" },
};

export class ApiError extends Error {
  readonly status: number;
  readonly problem?: Schemas["Problem"];

  constructor(response: Response, body: unknown) {
    const problem =
      typeof body === "object" && body && "detail" in body ? (body as Schemas["Problem"]) : undefined;
    super(problem?.detail ?? `${response.status} ${response.statusText}`);
    this.status = response.status;
    this.problem = problem;
  }
}

/** The answer of a call, which throws an `ApiError` if that failed: `await answer(api.GET(...))`. */
export async function answer<T>(
  call: Promise<{ data?: T; error?: unknown; response: Response }>,
): Promise<T> {
  const { data, error, response } = await call;
  if (!response.ok) throw new ApiError(response, error);
  return data as T;
}

/** For what the typed client does not suit, such as a stream. */
export async function send(url: string, init: RequestInit = {}): Promise<Response> {
  const response = await reach(
    new Request(url, { ...init, headers: { ...CONSOLE_HEADER, ...init.headers } }),
  );
  if (!response.ok) throw new ApiError(response, await response.json().catch(() => undefined));
  return response;
}

interface Page<T> {
  items: T[];
  next?: string | null;
}

/** Every page of a list. */
export async function all<T>(
  page: (query: {
    limit: number;
    cursor?: string;
  }) => Promise<{ data?: Page<T>; error?: unknown; response: Response }>,
): Promise<T[]> {
  const items: T[] = [];
  let cursor: string | undefined;
  do {
    const read = await answer(page({ limit: 1000, cursor }));
    items.push(...read.items);
    cursor = read.next ?? undefined;
  } while (cursor);
  return items;
}
