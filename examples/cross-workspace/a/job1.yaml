# Does its work, and then says so: on the 15th of a month it sends `job1,15`.
name: job1
workspace: A
# Only `after_job1` needs this. It lets B wait for this workflow, but not start it.
share_read_only: [B]
tasks:
  work: {}
  announce:
    after: [work]
    publish: {topic: jobs, data: "job1,#{DateUtil.getDay(Job.startTime)}"}
