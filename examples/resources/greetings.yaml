# `iruka run examples/resources` and `iruka apply examples/resources` both pick up the files named here.
name: greetings
params:
  language: en
defaults:
  resources: [lib]
tasks:
  greet:
    resources: [lib, data/people.csv]
    python: |
      import csv
      from lib.phrases import greeting

      with open("data/people.csv", encoding="utf-8") as people:
          for person in csv.DictReader(people):
              print(greeting("${language}", person["name"]))
  count:
    after: greet
    shell: lib/count-lines lib/phrases.py
