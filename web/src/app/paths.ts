const home = (ws: string) => `/w/${encodeURIComponent(ws)}`;
const workflow = (ws: string, name: string) => `${home(ws)}/workflows/${encodeURIComponent(name)}`;

export const paths = {
  overview: home,
  workflows: (ws: string) => `${home(ws)}/workflows`,
  newWorkflow: (ws: string) => `${home(ws)}/new`,
  workflow,
  history: (ws: string, name: string) => `${workflow(ws, name)}/history`,
  versions: (ws: string, name: string) => `${workflow(ws, name)}/versions`,
  runs: (ws: string, filter: Record<string, string> = {}) => withQuery(`${home(ws)}/runs`, filter),
  run: (ws: string, id: number, task?: string) => withQuery(`${home(ws)}/runs/${id}`, { task }),
  /** For a run whose workspace is not known. */
  anyRun: (id: number) => `/runs/${id}`,
  lineage: (ws: string, workflow?: string) => withQuery(`${home(ws)}/lineage`, { workflow }),
  newRerun: (ws: string, workflow?: string) => withQuery(`${home(ws)}/reruns`, { workflow }),
  rerun: (ws: string, id: number) => `${home(ws)}/reruns/${id}`,
  admin: (ws: string, section = "") => `${home(ws)}/admin${section && `/${section}`}`,
};

function withQuery(path: string, values: Record<string, string | undefined>): string {
  const given = Object.entries(values).filter((entry): entry is [string, string] => Boolean(entry[1]));
  return given.length ? `${path}?${new URLSearchParams(given)}` : path;
}
