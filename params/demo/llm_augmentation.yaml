# The bundled sample and the smallest models. Every other value is the notebook's own.
profile: demo
