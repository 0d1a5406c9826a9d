import { Input, PasswordInput, SegmentedControl, Stack, Textarea, TextInput } from "@mantine/core";

import type { Schemas } from "@/api/client";
import { defineText } from "@/text";

import { options } from "../kit/form";

const useText = defineText({
  none: ["None", "无"],
  stored: ["Stored, encrypted", "加密存储"],
  file: ["File on the worker", "工作节点上的文件"],
  variable: ["Variable of the worker", "工作节点的环境变量"],
  allowed: (flag: string) => [`The worker must allow it with ${flag}.`, `工作节点需通过 ${flag} 允许读取。`],
});

/** Where a secret or a password is, and its value, path or variable. */
export interface Source {
  place: "none" | "stored" | "file" | "variable";
  text: string;
}

/** From the server's `stored`, `file PATH` or `variable NAME`. */
export function readSource(outline: string | null | undefined): Source {
  const place = (["file", "variable"] as const).find((place) => outline?.startsWith(`${place} `));
  if (place && outline) return { place, text: outline.slice(place.length + 1) };
  return { place: outline ? "stored" : "none", text: "" };
}

export function writeSource({ place, text }: Source): Schemas["SecretSource"] {
  return place === "file" ? { file: text } : place === "variable" ? { variable: text } : { value: text };
}

export function SourceCell({ outline }: { outline: string | null | undefined }) {
  const source = readSource(outline);
  return [useText()[source.place], source.text].filter(Boolean).join(": ");
}

interface Props {
  label: string;
  /** A password may be left out, and has one line. */
  isPassword?: boolean;
  value: Source;
  onChange: (source: Source) => void;
}

export function SourceInput({ label, isPassword, value: { place, text: typed }, onChange }: Props) {
  const text = useText();
  const control = {
    "aria-label": label,
    required: true,
    value: typed,
    onChange: (event: { target: { value: string } }) => onChange({ place, text: event.target.value }),
  };
  return (
    <Stack gap={6}>
      <Input.Label labelElement="div" required={place !== "none"}>
        {label}
      </Input.Label>
      <SegmentedControl
        size="xs"
        data={options(["none", "stored", "file", "variable"], text).slice(isPassword ? 0 : 1)}
        value={place}
        onChange={(place) => onChange({ place, text: "" })}
      />
      {place === "stored" &&
        (isPassword ? (
          <PasswordInput autoComplete="new-password" {...control} />
        ) : (
          <Textarea autosize maxRows={8} spellCheck={false} {...control} />
        ))}
      {(place === "file" || place === "variable") && (
        <TextInput
          placeholder={place === "file" ? "/etc/iruka/token" : "API_TOKEN"}
          description={text.allowed(`--allow-secret-${place}`)}
          {...control}
        />
      )}
    </Stack>
  );
}
