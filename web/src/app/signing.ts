import { useMutation } from "@tanstack/react-query";

import { send } from "@/api/client";

const SESSION = "/console/session";

export type Proof = { user: string; password: string } | { token: string } | { link: string };

export function useSignIn() {
  return useMutation({
    mutationFn: (proof: Proof) =>
      send(SESSION, {
        method: "POST",
        body: JSON.stringify(proof),
        headers: { "Content-Type": "application/json" },
      }),
    meta: { inline: true },
  });
}

/** Loads the page anew, so that nothing of this user stays in it. */
export function useSignOut(): () => void {
  const { mutate } = useMutation({
    mutationFn: () => send(SESSION, { method: "DELETE" }),
    onSuccess: () => location.assign("/"),
  });
  return () => mutate();
}
