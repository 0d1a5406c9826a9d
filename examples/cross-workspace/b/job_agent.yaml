# The relay. Every message starts a run of it, but only that of the 21st gets as far as job2.
name: job_agent
workspace: B
on_event: {topic: A/jobs}
tasks:
  received: {}
  call_job2:
    after:
      - task: received
        if: "#{StringUtil.equals(StringUtil.split(Job.eventData,',')[1],'21')}"
    workflow: job2
