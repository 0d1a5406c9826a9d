# No relay: the trigger holds the condition, so other messages start no run at all.
name: on_the_21st
workspace: B
on_event: {topic: A/jobs, if: "#{Job.eventData == 'job1,21'}"}
tasks:
  work: {echo: "job1 sent #{Job.eventData}"}
