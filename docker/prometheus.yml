scrape_configs:
  - job_name: millrace
    scrape_interval: 5s
    metrics_path: /actuator/prometheus
    authorization:
      credentials: metrics-of-the-demo
    static_configs:
      - targets: ["millrace:1717"]
