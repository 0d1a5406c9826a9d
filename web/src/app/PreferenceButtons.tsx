import {
  ActionIcon,
  Button,
  Menu,
  Tooltip,
  useComputedColorScheme,
  useMantineColorScheme,
} from "@mantine/core";
import { Globe, Languages, Moon, Sun } from "lucide-react";

import { defineText } from "@/text";
import { useZone } from "@/ui/Time";

import { language, zone } from "./preferences";
import { useWorkspace } from "./session";

const useText = defineText({
  otherLanguage: ["切换到简体中文", "Switch to English"],
  dark: ["Use the dark theme", "切换到深色主题"],
  light: ["Use the light theme", "切换到浅色主题"],
  timesIn: (name: string) => [`Times in ${name}`, `时区 ${name}`],
  ofWorkspace: (name: string) => [`The workspace’s (${name})`, `工作空间时区（${name}）`],
  ofBrowser: (name: string) => [`This browser’s (${name})`, `浏览器时区（${name}）`],
});

export function LanguageButton() {
  const label = useText().otherLanguage;
  return (
    <Tooltip label={label}>
      <ActionIcon
        variant="subtle"
        color="gray"
        size="lg"
        aria-label={label}
        onClick={() => language.set(language.get() === "zh" ? "en" : "zh")}
      >
        <Languages size={18} />
      </ActionIcon>
    </Tooltip>
  );
}

export function ThemeButton() {
  const [text, { setColorScheme }] = [useText(), useMantineColorScheme()];
  const other = useComputedColorScheme() === "dark" ? "light" : "dark";
  return (
    <Tooltip label={text[other]}>
      <ActionIcon
        variant="subtle"
        color="gray"
        size="lg"
        aria-label={text[other]}
        onClick={() => setColorScheme(other)}
      >
        {other === "dark" ? <Moon size={18} /> : <Sun size={18} />}
      </ActionIcon>
    </Tooltip>
  );
}

export function ZoneMenu() {
  const [text, shown, workspace] = [useText(), useZone(), useWorkspace()];
  const local = Intl.DateTimeFormat().resolvedOptions().timeZone;
  return (
    <Menu>
      <Menu.Target>
        <Button variant="subtle" color="gray" size="compact-sm" fw={400} leftSection={<Globe size={16} />}>
          {text.timesIn(shown)}
        </Button>
      </Menu.Target>
      <Menu.Dropdown>
        <Menu.Item onClick={() => zone.set("")}>{text.ofWorkspace(workspace.timezone)}</Menu.Item>
        <Menu.Item onClick={() => zone.set(local)}>{text.ofBrowser(local)}</Menu.Item>
        <Menu.Item onClick={() => zone.set("UTC")}>UTC</Menu.Item>
      </Menu.Dropdown>
    </Menu>
  );
}
