// Writes the client's types from the OpenAPI document of a server that it starts for that.
import { writeFile } from "node:fs/promises";
import { URL } from "node:url";

import openapi, { astToString } from "openapi-typescript";

import { startServer } from "./e2e/server.js";

const server = await startServer();
try {
  const types = await openapi(new URL("/api/v1/openapi.json", server.url), { defaultNonNullable: false });
  await writeFile(new URL("src/api/schema.d.ts", import.meta.url), astToString(types));
} finally {
  await server.stop();
}
