# A relay with two conditions. They combine as the workspace's multi-IF policy says, which at first is OR.
# `join: all` on `call_job2` makes it AND for that task alone.
name: two_conditions
workspace: B
on_event: {topic: A/jobs}
tasks:
  sender: {}
  day: {}
  call_job2:
    after:
      - task: sender
        if: "#{StringUtil.equals(StringUtil.split(Job.eventData,',')[0],'job1')}"
      - task: day
        if: "#{StringUtil.equals(StringUtil.split(Job.eventData,',')[1],'21')}"
    workflow: job2
