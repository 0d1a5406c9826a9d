import { Badge, Button, Group, Menu, Select, Text } from "@mantine/core";
import {
  CircleUser,
  Gauge,
  History,
  ListChecks,
  LogOut,
  Network,
  Settings,
  Unplug,
  Workflow,
} from "lucide-react";
import { useEffect } from "react";
import { NavLink, Outlet, useNavigate } from "react-router";

import { useLive } from "@/api/live";
import { defineText } from "@/text";

import { NotFound } from "./Faults";
import logo from "./logo.svg";
import { usePathNames } from "./pathNames";
import { paths } from "./paths";
import { LanguageButton, ThemeButton, ZoneMenu } from "./PreferenceButtons";
import { lastWorkspace } from "./preferences";
import { useMay, useSession, useWorkspace, WorkspaceContext } from "./session";
import classes from "./Shell.module.css";
import { useSignOut } from "./signing";

const useText = defineText({
  skip: ["Skip to the content", "跳到正文"],
  workspace: ["Workspace", "工作空间"],
  overview: ["Overview", "总览"],
  workflows: ["Workflows", "工作流"],
  runs: ["Runs", "运行记录"],
  lineage: ["Lineage", "血缘"],
  rerun: ["Rerun", "重跑"],
  admin: ["Administration", "管理"],
  offline: ["Reconnecting", "正在重新连接"],
  signOut: ["Sign out", "退出登录"],
});

export function Shell() {
  const [text, { ws }] = [useText(), usePathNames()];
  const workspace = useSession().workspaces.find(({ name }) => name === ws);
  useEffect(() => workspace && lastWorkspace.set(workspace.name), [workspace]);
  if (!workspace) return <NotFound />;
  return (
    <WorkspaceContext value={workspace}>
      <div className={classes.shell}>
        <a href="#content" className={classes.skip}>
          {text.skip}
        </a>
        <Header />
        <main id="content" tabIndex={-1} className={classes.main} key={workspace.name}>
          <Outlet />
        </main>
      </div>
    </WorkspaceContext>
  );
}

function Header() {
  const [text, navigate, signOut, isLive] = [useText(), useNavigate(), useSignOut(), useLive()];
  const [{ identity, workspaces }, { name: ws }] = [useSession(), useWorkspace()];
  const links = [
    { to: paths.overview(ws), Icon: Gauge, label: text.overview, end: true },
    { to: paths.workflows(ws), Icon: Workflow, label: text.workflows },
    { to: paths.runs(ws), Icon: ListChecks, label: text.runs },
    { to: paths.lineage(ws), Icon: Network, label: text.lineage },
    ...(useMay("operator") ? [{ to: paths.newRerun(ws), Icon: History, label: text.rerun }] : []),
    { to: paths.admin(ws), Icon: Settings, label: text.admin },
  ];
  return (
    <header className={classes.header}>
      <Group gap="xs">
        <img src={logo} alt="" width={26} height={26} />
        <Text fw={700} size="md" visibleFrom="lg">
          Iruka
        </Text>
      </Group>
      <Select
        aria-label={text.workspace}
        w={{ base: 140, lg: 170 }}
        data={workspaces.map(({ name }) => name)}
        value={ws}
        onChange={(name) => name && void navigate(paths.overview(name))}
        searchable={workspaces.length > 8}
        allowDeselect={false}
      />
      <nav className={classes.navigation}>
        {links.map(({ to, Icon, label, end }) => (
          <NavLink key={to} to={to} end={end} className={classes.link}>
            <Icon size={16} />
            {label}
          </NavLink>
        ))}
      </nav>
      <Group gap={4} ml="auto">
        {!isLive && (
          <Badge role="status" color="orange" leftSection={<Unplug size={12} />}>
            {text.offline}
          </Badge>
        )}
        <ZoneMenu />
        <LanguageButton />
        <ThemeButton />
        <Menu position="bottom-end">
          <Menu.Target>
            <Button
              variant="subtle"
              color="gray"
              size="compact-sm"
              fw={400}
              leftSection={<CircleUser size={16} />}
            >
              {identity.user}
            </Button>
          </Menu.Target>
          <Menu.Dropdown>
            <Menu.Item leftSection={<LogOut size={14} />} onClick={signOut}>
              {text.signOut}
            </Menu.Item>
          </Menu.Dropdown>
        </Menu>
      </Group>
    </header>
  );
}
