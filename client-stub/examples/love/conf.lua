-- With --headless the game opens no window and swings by itself.
function love.conf(t)
  t.window.title = "Dinger"
  t.modules.audio = false
  for _, word in ipairs(arg) do
    if word == "--headless" then
      t.modules.window, t.modules.graphics, t.modules.joystick = false, false, false
    end
  end
end
