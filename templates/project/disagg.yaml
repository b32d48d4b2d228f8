# Settings of this project. A flag beats DISAGG_<NAME>, which beats this file.
# All are in node_modules/disagg-harness/docs/running.md.
# Facts about a cluster (account, partition, aliases) belong in srtslurm.yaml: see srtslurm.example.yaml.
configs: configs
reports: reports
batch_size: 5
