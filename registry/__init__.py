"""What exists, as data: problems, tasks, their selection and the Gymnasium ids."""
