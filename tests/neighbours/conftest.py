import os

# Tests report to nobody. The packages read these when they are imported.
os.environ |= {"MLFLOW_DISABLE_TELEMETRY": "true", "ORT_DISABLE_TELEMETRY": "1"}
