import { Stack } from "@mantine/core";
import type { ReactNode } from "react";

import { EitherField } from "./EitherField";
import type { FieldProps } from "./fieldProps";
import { ListField } from "./ListField";
import { MapField } from "./MapField";
import { Mistakes } from "./Mistakes";
import { sourceOf } from "./names";
import { RecordField } from "./RecordField";
import { AnyField, ChoiceField, ChoicesField, DurationField, FlagField, NumberField } from "./scalars";
import { NamesField, TextField } from "./TextField";

/** The control that suits a shape, with its mistakes. */
export function ValueField(props: FieldProps): ReactNode {
  const { shape, place, mistakes } = props;
  const single = (control: ReactNode) => (
    <Stack gap={4}>
      {control}
      <Mistakes mistakes={mistakes} />
    </Stack>
  );
  switch (shape.type) {
    case "text":
      return single(<TextField {...props} />);
    case "duration":
      return single(<DurationField {...props} />);
    case "flag":
      return single(<FlagField {...props} />);
    case "any":
      return single(<AnyField {...props} />);
    case "number":
      return single(<NumberField {...props} shape={shape} />);
    case "choice":
      return single(<ChoiceField {...props} shape={shape} />);
    case "list":
      if (shape.item.type === "choice")
        return single(<ChoicesField {...props} options={shape.item.options} />);
      if (shape.item.type === "text" && sourceOf(place)) return single(<NamesField {...props} />);
      return <ListField {...props} shape={shape} />;
    case "map":
      return <MapField {...props} shape={shape} />;
    case "either":
      return <EitherField {...props} shape={shape} />;
    case "record":
      return <RecordField {...props} shape={shape} />;
  }
}
