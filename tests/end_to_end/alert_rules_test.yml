# For `promtool test rules`. The tests' clock starts at 0, so a timestamp of 0 is the start.
rule_files: [../../monitoring/alerts.yml]
evaluation_interval: 10m

tests:
  - name: only a verdict that counts fires, and only while it stands
    interval: 10m
    input_series:
      - {series: 'perflane_status{benchmark="slow",lane="gb10",status="REGRESSION"}', values: 1 0}
      - {series: 'perflane_status{benchmark="slow",lane="gb10",status="PASS"}', values: 0 1}
      - {series: 'perflane_run_is_lane_state{benchmark="slow",lane="gb10"}', values: 1 1}
      - {series: 'perflane_status{benchmark="hot",lane="gb10",status="MACHINE_DEGRADED"}', values: 1 1}
      - {series: 'perflane_run_is_lane_state{benchmark="hot",lane="gb10"}', values: 1 0}
      - {series: 'perflane_status{benchmark="new",lane="gb10",status="CALIBRATION_NEEDED"}', values: 1 1}
      - {series: 'perflane_run_is_lane_state{benchmark="new",lane="gb10"}', values: 1 1}
      - {series: 'perflane_status{benchmark="proposed",lane="gb10",status="REGRESSION"}', values: 1 1}
      - {series: 'perflane_run_is_lane_state{benchmark="proposed",lane="gb10"}', values: 0 0}
    alert_rule_test:
      - eval_time: 0m
        alertname: PerflaneBenchmarkFails
        exp_alerts:
          - exp_labels: {severity: critical, benchmark: slow, lane: gb10, status: REGRESSION}
            exp_annotations: {summary: slow is REGRESSION on lane gb10.}
      - eval_time: 0m
        alertname: PerflaneMachineUnfit
        exp_alerts:
          - exp_labels: {severity: warning, benchmark: hot, lane: gb10, status: MACHINE_DEGRADED}
            exp_annotations:
              summary: hot is MACHINE_DEGRADED on lane gb10. Run `perflane health` there.
      - {eval_time: 10m, alertname: PerflaneBenchmarkFails}
      - {eval_time: 10m, alertname: PerflaneMachineUnfit}

  - name: a lane is silent after two days, also if its file has gone
    interval: 1h
    input_series:
      - {series: 'perflane_lane_timestamp_seconds{lane="gone"}', values: 0 stale}
      - {series: 'perflane_lane_timestamp_seconds{lane="busy"}', values: 0+3600x50}
    alert_rule_test:
      - {eval_time: 47h, alertname: PerflaneLaneSilent}
      - eval_time: 49h
        alertname: PerflaneLaneSilent
        exp_alerts:
          - exp_labels: {severity: warning, lane: gone}
            exp_annotations:
              summary: >-
                Lane gone has had no new result for 2d 1h 0m 0s. Check its scheduled job, and that
                the export is still written.

  - name: an export is missing after half an hour
    interval: 10m
    input_series:
      - {series: 'perflane_run_info{benchmark="a"}', values: 1x4 stale}
    alert_rule_test:
      - {eval_time: 70m, alertname: PerflaneExportMissing}
      - eval_time: 80m
        alertname: PerflaneExportMissing
        exp_alerts:
          - exp_labels: {severity: warning}
            exp_annotations:
              summary: Prometheus sees no export of perflane. Check the file and its collector.

  - name: a soak fails from its first failed run until eight days after its end
    interval: 1d
    input_series:
      - {series: 'perflane_soak_running{benchmark="a",lane="gb10"}', values: 1 1 0x9}
      - {series: 'perflane_soak_failed_runs{benchmark="a",lane="gb10"}', values: 0 1x10}
      - {series: 'perflane_soak_unstable{benchmark="a",lane="gb10"}', values: _ _ 1x9}
      - {series: 'perflane_soak_timestamp_seconds{benchmark="a",lane="gb10"}', values: 0 86400x10}
    alert_rule_test:
      - {eval_time: 0d, alertname: PerflaneSoakFails}
      - eval_time: 1d
        alertname: PerflaneSoakFails
        exp_alerts: &failing_soak
          - exp_labels: {severity: critical, benchmark: a, lane: gb10}
            exp_annotations: {summary: The soak of a fails on lane gb10.}
      - {eval_time: 8d, alertname: PerflaneSoakFails, exp_alerts: *failing_soak}
      - {eval_time: 9d, alertname: PerflaneSoakFails}

  - name: a soak has stalled when none of its benchmarks ends a run
    interval: 1h
    input_series:
      - {series: 'perflane_soak_running{benchmark="a",lane="gb10"}', values: 1x6 0}
      - {series: 'perflane_soak_timestamp_seconds{benchmark="a",lane="gb10"}', values: 0x7}
      - {series: 'perflane_soak_running{benchmark="b",lane="gb10"}', values: 1x6 0}
      - {series: 'perflane_soak_timestamp_seconds{benchmark="b",lane="gb10"}', values: 0+3600x3 10800x3}
    alert_rule_test:
      - {eval_time: 4h, alertname: PerflaneSoakStalled}
      - eval_time: 6h
        alertname: PerflaneSoakStalled
        exp_alerts:
          - exp_labels: {severity: warning, lane: gb10}
            exp_annotations:
              summary: >-
                A soak on lane gb10 has ended no run for 3h 0m 0s. It hangs or was killed; the next
                soak makes its record.
      - {eval_time: 7h, alertname: PerflaneSoakStalled}
