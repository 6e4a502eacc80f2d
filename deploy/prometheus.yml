# A whole Prometheus configuration for one Dinger server on the same machine.
rule_files:
  - alerts.yml

scrape_configs:
  - job_name: dinger
    scrape_interval: 15s
    static_configs:
      - targets: ["127.0.0.1:7421"]
