- id: derive
  name: derive
  description: Proves the claims in .proof files.
  entry: derive check --quiet --allow-empty
  language: python
  files: (?i)\.proof$
  require_serial: true  # derive shares out the files itself

- id: derive-documents
  name: derive (documents)
  description: Checks the gradients in Markdown, LaTeX and notebooks.
  entry: derive check --quiet --allow-empty
  language: python
  files: (?i)\.(md|tex|ipynb)$
  require_serial: true
