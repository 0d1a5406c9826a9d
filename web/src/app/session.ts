import { createContext, use } from "react";

import type { Schemas } from "@/api/client";

export interface Session {
  identity: Schemas["Identity"];
  workspaces: Schemas["Workspace"][];
}

export const SessionContext = createContext<Session | null>(null);
export const WorkspaceContext = createContext<Schemas["Workspace"] | null>(null);

export function useSession(): Session {
  const session = use(SessionContext);
  if (!session) throw new Error("nobody is signed in here");
  return session;
}

export function useWorkspace(): Schemas["Workspace"] {
  const workspace = use(WorkspaceContext);
  if (!workspace) throw new Error("there is no workspace here");
  return workspace;
}

const ROLES: Schemas["Role"][] = ["viewer", "operator", "developer", "admin"];

/** Whether the user has at least this role in the present workspace. `system` asks for a system administrator. */
export function useMay(role: Schemas["Role"] | "system"): boolean {
  const { identity } = useSession();
  const own = identity.roles[useWorkspace().name];
  return (
    identity.admin || (role !== "system" && own !== undefined && ROLES.indexOf(own) >= ROLES.indexOf(role))
  );
}
