import { useSyncExternalStore } from "react";

function subscribe(changed: () => void): () => void {
  addEventListener("storage", changed);
  return () => removeEventListener("storage", changed);
}

/** A choice that this browser keeps, for all its tabs. */
function preference(name: string, usual: string) {
  const key = `iruka.${name}`;
  const get = () => localStorage.getItem(key) ?? usual;
  return {
    get,
    useValue: () => useSyncExternalStore(subscribe, get),
    set(value: string) {
      localStorage.setItem(key, value);
      // The browser tells only the other tabs.
      dispatchEvent(new StorageEvent("storage"));
    },
  };
}

export const language = preference("language", navigator.language.startsWith("zh") ? "zh" : "en");
/** Empty for the workspace's own. */
export const zone = preference("zone", "");
export const lastWorkspace = preference("workspace", "");
