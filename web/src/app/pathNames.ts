import { useParams } from "react-router";

/** The router turns a name's own `%2F` into a slash. Neither of these names can have one, so it is turned back. */
export function usePathNames(): { ws?: string; name?: string } {
  const { ws, name } = useParams();
  const restored = (part?: string) => part?.replaceAll("/", "%2F");
  return { ws: restored(ws), name: restored(name) };
}
