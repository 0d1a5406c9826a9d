import { NavLink, Text } from "@mantine/core";
import { Lock } from "lucide-react";
import { Suspense } from "react";
import { Link, Navigate, useParams } from "react-router";

import { NotFound } from "@/app/Faults";
import { paths } from "@/app/paths";
import { useWorkspace } from "@/app/session";
import { defineText } from "@/text";
import { Empty } from "@/ui/Empty";
import { Waiting } from "@/ui/Loaded";

import classes from "./Admin.module.css";
import { useSections } from "./sections";

const useText = defineText({
  title: ["Administration", "管理"],
  closed: ["This section is not open to you", "你无权访问此页面"],
  closedHint: ["An administrator can give you another role.", "如有需要，请联系管理员调整你的角色。"],
});

export default function Admin() {
  const [text, groups, { name: ws }, { "*": chosen }] = [
    useText(),
    useSections(),
    useWorkspace(),
    useParams(),
  ];
  if (!chosen) return <Navigate to={paths.admin(ws, "settings")} replace />;
  const current = groups.flatMap(({ sections }) => sections).find(({ path }) => path === chosen);
  if (!current) return <NotFound />;
  return (
    <div className={classes.layout}>
      <nav aria-label={text.title} className={classes.side}>
        {groups.map(({ heading, sections }) => (
          <div key={heading} role="group" aria-label={heading}>
            <Text size="xs" fw={600} c="dimmed" px={10} pt={10} pb={2}>
              {heading}
            </Text>
            {sections
              .filter(({ isOpen }) => isOpen)
              .map(({ path, label, Icon }) => (
                <NavLink
                  key={path}
                  component={Link}
                  to={paths.admin(ws, path)}
                  label={label}
                  leftSection={<Icon size={16} />}
                  aria-current={path === chosen ? "page" : undefined}
                  className={classes.link}
                />
              ))}
          </div>
        ))}
      </nav>
      <div className={classes.content}>
        <Suspense fallback={<Waiting />}>
          {current.isOpen ? (
            <current.Screen />
          ) : (
            <Empty icon={Lock} title={text.closed} hint={text.closedHint} />
          )}
        </Suspense>
      </div>
    </div>
  );
}
