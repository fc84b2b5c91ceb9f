# Prometheus's alert rules for `perflane export --prometheus`. Name this file under `rule_files`.
# `perflane_run_is_lane_state` is 0 for a pull request's run and for a muted one, so those fire nothing.
groups:
  - name: perflane
    rules:
      - alert: PerflaneBenchmarkFails
        expr: >-
          perflane_status{status!~"PASS|CALIBRATION_NEEDED|MACHINE_DEGRADED|INCONCLUSIVE"} == 1
          and ignoring (status) perflane_run_is_lane_state == 1
        labels: {severity: critical}
        annotations:
          summary: "{{ $labels.benchmark }} is {{ $labels.status }} on lane {{ $labels.lane }}."

      - alert: PerflaneMachineUnfit
        expr: >-
          perflane_status{status=~"MACHINE_DEGRADED|INCONCLUSIVE"} == 1
          and ignoring (status) perflane_run_is_lane_state == 1
        labels: {severity: warning}
        annotations:
          summary: >-
            {{ $labels.benchmark }} is {{ $labels.status }} on lane {{ $labels.lane }}.
            Run `perflane health` there.

      # Two days suit a nightly job. The range keeps a lane in sight after its file has gone.
      - alert: PerflaneLaneSilent
        expr: time() - max by (lane) (max_over_time(perflane_lane_timestamp_seconds[7d])) > 2 * 86400
        labels: {severity: warning}
        annotations:
          summary: >-
            Lane {{ $labels.lane }} has had no new result for {{ $value | humanizeDuration }}.
            Check its scheduled job, and that the export is still written.

      - alert: PerflaneExportMissing
        expr: absent(perflane_run_info or perflane_soak_runs)
        for: 30m
        labels: {severity: warning}
        annotations:
          summary: Prometheus sees no export of perflane. Check the file and its collector.

      # A soak that nobody repeats stops firing after eight days.
      - alert: PerflaneSoakFails
        expr: >-
          (perflane_soak_running == 1 and perflane_soak_failed_runs > 0)
          or (perflane_soak_unstable == 1 and time() - perflane_soak_timestamp_seconds < 8 * 86400)
        labels: {severity: critical}
        annotations:
          summary: "The soak of {{ $labels.benchmark }} fails on lane {{ $labels.lane }}."

      # A soak's benchmarks take turns, so a run of any of them shows that it is alive.
      - alert: PerflaneSoakStalled
        expr: >-
          time() - max without (benchmark, hardware, engine)
          (perflane_soak_timestamp_seconds and perflane_soak_running == 1) > 2 * 3600
        labels: {severity: warning}
        annotations:
          summary: >-
            A soak on lane {{ $labels.lane }} has ended no run for {{ $value | humanizeDuration }}.
            It hangs or was killed; the next soak makes its record.
