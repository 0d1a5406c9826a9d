import { Alert, Button, Group, Modal, Stack } from "@mantine/core";
import { useMutation } from "@tanstack/react-query";
import { CircleAlert } from "lucide-react";
import type { ReactNode } from "react";

import { useCommonText } from "@/text";
import { Sentence } from "@/ui/Sentence";

import { useFocusBack } from "./focus";
import { type Form, useForm } from "./form";

interface Props<T, Result> {
  title: string;
  /** The verb on the button. */
  action: string;
  initial: T;
  submit: (values: T) => Promise<Result>;
  /** Takes the form's place after a success. Without it, the dialog closes. */
  outcome?: (result: Result) => ReactNode;
  onClose: () => void;
  children: (form: Form<T>) => ReactNode;
}

/** Open for as long as it is mounted. */
export function FormDialog<T, Result>({
  title,
  action,
  initial,
  submit,
  outcome,
  onClose,
  children,
}: Props<T, Result>) {
  const [common, form] = [useCommonText(), useForm(initial)];
  const sending = useMutation({ mutationFn: submit, meta: { inline: true }, gcTime: 0 });
  useFocusBack();
  return (
    <Modal
      opened
      title={title}
      size="lg"
      onClose={onClose}
      closeOnClickOutside={!form.isChanged}
      closeButtonProps={{ "aria-label": common.close }}
    >
      {outcome && sending.isSuccess ? (
        <Stack>
          {outcome(sending.data)}
          <Button ml="auto" autoFocus onClick={onClose}>
            {common.close}
          </Button>
        </Stack>
      ) : (
        <form
          autoComplete="off"
          onSubmit={(event) => {
            event.preventDefault();
            sending.mutate(form.values, outcome ? {} : { onSuccess: onClose });
          }}
        >
          <Stack>
            {children(form)}
            <Refusal error={sending.error} />
            <Group justify="flex-end" gap="xs">
              <Button variant="default" onClick={onClose}>
                {common.cancel}
              </Button>
              <Button type="submit" loading={sending.isPending}>
                {action}
              </Button>
            </Group>
          </Stack>
        </form>
      )}
    </Modal>
  );
}

export function Refusal({ error }: { error: Error | null }) {
  return (
    error && (
      <Alert color="red" icon={<CircleAlert size={18} />} style={{ whiteSpace: "pre-wrap" }}>
        <Sentence>{error.message}</Sentence>
      </Alert>
    )
  );
}
