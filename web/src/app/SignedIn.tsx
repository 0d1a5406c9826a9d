import { ModalsProvider } from "@mantine/modals";
import { useQuery } from "@tanstack/react-query";
import { Outlet } from "react-router";

import { all, answer, api } from "@/api/client";
import { IDENTITY, isSignedOut } from "@/api/queries";
import { Loaded } from "@/ui/Loaded";

import { type Session, SessionContext } from "./session";
import { SignIn } from "./SignIn";

/** Null if nobody is signed in. */
async function readSession(): Promise<Session | null> {
  try {
    const [identity, workspaces] = await Promise.all([
      answer(api.GET("/api/v1/me")),
      all((query) => api.GET("/api/v1/workspaces", { params: { query } })),
    ]);
    return { identity, workspaces };
  } catch (error) {
    if (isSignedOut(error)) return null;
    throw error;
  }
}

export function SignedIn() {
  return (
    <Loaded query={useQuery({ queryKey: IDENTITY, queryFn: readSession })}>
      {(session) =>
        session ? (
          <SessionContext value={session}>
            <ModalsProvider>
              <Outlet />
            </ModalsProvider>
          </SessionContext>
        ) : (
          <SignIn />
        )
      }
    </Loaded>
  );
}
