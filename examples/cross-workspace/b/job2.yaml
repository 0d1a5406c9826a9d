name: job2
workspace: B
tasks:
  work: {echo: job2 has run}
