# Try it with `iruka run hello.yaml`, or `iruka run hello.yaml -p who=you`.
name: hello
params:
  who: world
tasks:
  greet:
    shell: |
      echo "Hello, ${who}!"
      echo "greeted=${who}" >> "$IRUKA_OUTPUT"

  # A task starts once those it comes after have succeeded, and can use their outputs.
  count:
    after: [greet]
    python: |
      name = "${greeted}"
      print(f"{name!r} has {len(name)} characters")
