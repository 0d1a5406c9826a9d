import type { Definition } from "@/api/definition";

import { isObject } from "../forms/json";

/**
 * Keeps unsaved work in the browser, with the version that it began from. The tab's own copy comes first, so that
 * two tabs do not swap their work; the other copy outlasts the tab.
 */
export class Shelf {
  readonly #key: string;

  constructor(user: string, ws: string, name: string | undefined) {
    this.#key = `iruka.draft.${JSON.stringify([user, ws, name])}`;
  }

  read(): Definition | undefined {
    try {
      const kept: unknown = JSON.parse(
        sessionStorage.getItem(this.#key) ?? localStorage.getItem(this.#key) ?? "",
      );
      if (!isObject(kept) || typeof kept.version !== "number" || !isObject(kept.workflow)) return undefined;
      return { version: kept.version, workflow: kept.workflow };
    } catch {
      return undefined;
    }
  }

  /** False if the browser has no room for it. */
  write(draft: Definition): boolean {
    const text = JSON.stringify(draft);
    try {
      sessionStorage.setItem(this.#key, text);
      localStorage.setItem(this.#key, text);
      return true;
    } catch {
      return false;
    }
  }

  /** Leaves what another tab has put there since. */
  clear(): void {
    if (localStorage.getItem(this.#key) === sessionStorage.getItem(this.#key))
      localStorage.removeItem(this.#key);
    sessionStorage.removeItem(this.#key);
  }
}
