import { createTheme, type CSSVariablesResolver } from "@mantine/core";

export const theme = createTheme({
  primaryShade: { light: 8, dark: 8 },
  defaultRadius: "md",
  respectReducedMotion: true,
  cursorType: "pointer",
  fontFamily:
    'Inter, system-ui, -apple-system, "Segoe UI", "PingFang SC", "Microsoft YaHei", "Noto Sans CJK SC", sans-serif',
  headings: {
    fontWeight: "600",
    sizes: { h1: { fontSize: "1.375rem" }, h2: { fontSize: "1rem" }, h3: { fontSize: "0.875rem" } },
  },
  components: {
    Anchor: { defaultProps: { inherit: true } },
    Badge: { defaultProps: { variant: "light", tt: "none", fw: 600, radius: "sm" } },
    Drawer: { styles: { title: { fontWeight: 600 } } },
    Modal: { styles: { title: { fontWeight: 600 } } },
    Paper: { defaultProps: { withBorder: true } },
    Table: { defaultProps: { highlightOnHover: true, verticalSpacing: "xs", horizontalSpacing: "md" } },
    Text: { defaultProps: { size: "sm" } },
    Tooltip: {
      defaultProps: { withArrow: true, openDelay: 300, events: { hover: true, focus: true, touch: false } },
    },
  },
});

const tint = (color: string, percent: number) =>
  `color-mix(in srgb, var(--mantine-color-${color}-6) ${percent}%, transparent)`;

/** The usual dimmed text is too faint to read, and in the dark the usual tints are too loud. */
export const variables: CSSVariablesResolver = ({ colors }) => ({
  variables: {},
  light: { "--mantine-color-dimmed": "#646c75" },
  dark: {
    "--mantine-color-dimmed": "#a3a3a3",
    ...Object.fromEntries(
      Object.keys(colors).flatMap((color) => [
        [`--mantine-color-${color}-light`, tint(color, 18)],
        [`--mantine-color-${color}-light-hover`, tint(color, 26)],
        [`--mantine-color-${color}-light-color`, `var(--mantine-color-${color}-3)`],
      ]),
    ),
  },
});
