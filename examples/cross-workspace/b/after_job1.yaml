# No relay and no message: it waits for the run of job1 that is planned for the same day.
name: after_job1
workspace: B
tasks:
  job1_done:
    depends: {workflow: A/job1, period: today}
  work:
    after: [job1_done]
    echo: job1 has succeeded today
