# docs/operations.md has the commands, and the secret `labelfuse` that must exist first.
apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
namespace: labelfuse
resources:
  - postgres.yaml
  - redis.yaml
  - migrate.yaml
  - api.yaml
  - updater.yaml
  - workers.yaml
configMapGenerator:
  - name: labelfuse
    literals:
      - LABELFUSE_REDIS_URL=redis://redis:6379/0
      - LABELFUSE_MODEL_STORE=s3://labelfuse/models
# Add `newName` to each, for the registry that you pushed them to.
images:
  - {name: labelfuse-api, newTag: 0.7.0}
  - {name: labelfuse-worker, newTag: 0.7.0}
  - {name: labelfuse-worker-cuda, newTag: 0.7.0}
