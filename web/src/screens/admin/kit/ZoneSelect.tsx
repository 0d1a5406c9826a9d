import { Select, type SelectProps } from "@mantine/core";

export function ZoneSelect(props: SelectProps) {
  const zones = new Set(["UTC", props.value ?? "UTC", ...Intl.supportedValuesOf("timeZone")]);
  return <Select searchable limit={50} data={[...zones]} {...props} />;
}
