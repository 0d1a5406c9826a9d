// The editor's changes to a draft, which need no browser.
import { expect, test } from "@playwright/test";

import { disconnect, remove, rename, setTask } from "../src/screens/editor/model/edits";
import { merge } from "../src/screens/editor/model/merge";

const branching = (name: string) => ({
  params: { "old.kept": "1" },
  tasks: {
    choose: { switch: { cases: [{ if: "true", then: [name] }], default: ["other"] } },
    [name]: { after: ["choose"] },
    other: { after: ["choose"] },
    judge: { condition: { when: { all: [{ task: name }, { task: "other" }] } } },
    report: {
      after: [{ task: name, if: `#{Job.getNodeStatus('${name}') == 'old'}` }],
      echo: `\${${name}.rows} \${old.kept} \${older.rows}`,
    },
  },
});

test("references follow a task's name", () => {
  expect(rename(branching("old"), "old", "new")).toEqual(branching("new"));
});

test("a deleted task leaves no edge behind", () => {
  expect(remove(branching("old"), new Set(["old"])).tasks).toEqual({
    choose: { switch: { cases: [{ if: "true", then: [] }], default: ["other"] } },
    other: { after: ["choose"] },
    judge: { condition: { when: { all: [{ task: "other" }] } } },
    report: { echo: expect.any(String) },
  });
});

test("a branch and its edge go together", () => {
  const choose = { switch: { cases: [{ if: "true", then: ["old"] }] } };
  const expected = { ...branching("old").tasks, choose, other: {} };
  expect(disconnect(branching("old"), [{ from: "choose", to: "other" }]).tasks).toEqual(expected);
  expect(setTask(branching("old"), "choose", choose).tasks).toEqual(expected);
});

test("a merge asks about a task that one side deleted and the other changed", () => {
  const base = { tasks: { a: { echo: "1" }, b: { echo: "1" } } };
  const [mine, theirs] = [
    { tasks: { b: { echo: "2" } } },
    { tasks: { ...base.tasks, a: { echo: "2" }, c: {} } },
  ];
  const { clashes } = merge(base, mine, theirs, new Map());
  expect(clashes).toMatchObject([{ path: ["tasks", "a"], mine: undefined }]);
  expect(merge(base, mine, theirs, new Map([[clashes[0].id, "theirs"]])).workflow).toEqual({
    tasks: { a: { echo: "2" }, b: { echo: "2" }, c: {} },
  });
});
