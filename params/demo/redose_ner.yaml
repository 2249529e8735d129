# The bundled sample and the smallest models: the notebook's own values.
profile: demo
