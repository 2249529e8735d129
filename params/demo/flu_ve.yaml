# The bundled sample and the smallest models. Every value is the notebook's own.
profile: demo
